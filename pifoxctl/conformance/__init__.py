"""`pifoxctl doctor --full`: what PiFox assumes of an engine, checked on local pages."""
