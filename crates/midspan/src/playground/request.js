// Has a new instance of a playground's compiled `module` do `what`, "explore" or "run", with the file `name`.
// What it writes goes to `write(channel, bytes)`. Gives the exit status. browser.rs is the other side.
function request(module, { what, name, text }, write) {
  const inputs = [what, name, text].map((input) => new TextEncoder().encode(input));
  const memory = (start, length) => new Uint8Array(instance.exports.memory.buffer, start >>> 0, length);
  const instance = new WebAssembly.Instance(module, {
    midspan: {
      length: (input) => inputs[input].length,
      receive: (input, start) => memory(start, inputs[input].length).set(inputs[input]),
      send: (channel, start, length) => write(["output", "errors", "panes"][channel], memory(start, length)),
    },
  });
  try {
    return instance.exports.main(0, 0);
  } catch (error) {
    // The browser's own stack is small, and no module can choose another.
    const message = error instanceof RangeError ? "this program nests too deeply for WebAssembly's stack" : `WebAssembly stopped: ${error.message}`;
    write("errors", new TextEncoder().encode(`error: ${message}\n`));
    return 3;
  }
}
