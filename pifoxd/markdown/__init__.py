"""HTML, PDFs and text as markdown, and the part of that which a call asked for."""
