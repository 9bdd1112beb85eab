// The pages that pages/packing.py has packed into this one.
function packedPages() {
  "use strict";
  const data = JSON.parse(document.getElementById("packed-pages").textContent);

  function unpacked(base64) {
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  }

  // `script` is run in the page, after its own.
  async function html(path, script) {
    const pieces = await Promise.all(data.pages[path].map((place) => unpacked(data.pieces[place])));
    return `${pieces.join("")}<script>${script}<\/script>`;
  }

  return { ...data, has: (path) => Object.hasOwn(data.pages, path), html };
}
