// `node run.js MODULE FILE` runs a file on a playground's module, as `midspan run` would.

const fs = require("fs");

const shared = fs.readFileSync(`${__dirname}/../../../../midspan/src/playground/request.js`, "utf8");
const request = new Function(`${shared}; return request`)();
const [wasm, name] = process.argv.slice(2);
const job = { what: "run", name, text: fs.readFileSync(name, "utf8") };
const write = (channel, bytes) => fs.writeFileSync(channel === "output" ? 1 : 2, bytes);
process.exitCode = request(new WebAssembly.Module(fs.readFileSync(wasm)), job, write);
