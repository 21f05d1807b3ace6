// The bytes of the present document, for when the browser does not hand over its response.

/** @param {string} url @param {number} limit most bytes */
export async function run(url, limit) {
  try {
    const response = await fetch(url, { cache: 'force-cache', credentials: 'include' });
    const blob = await response.blob();
    if (blob.size > limit) return JSON.stringify({ error: `it is over ${limit >> 20} MB` });
    const reader = new FileReader();
    await new Promise((done) => {
      reader.onloadend = done;
      reader.readAsDataURL(blob);
    });
    return JSON.stringify({ data: String(reader.result).split(',').pop(), status: response.status });
  } catch (error) {
    return JSON.stringify({ error: String(error) });
  }
}
