// `node drive.js PAGE FIRST_EXAMPLE FLAGS...` uses a playground in Chromium, through the DevTools protocol.

const { spawn } = require("child_process");
const { readFileSync } = require("fs");
const { pathToFileURL } = require("url");

// This runs in the page.
async function visit(source) {
  const get = (id) => document.getElementById(id);
  const panes = () => document.querySelector("main").textContent;
  async function expect(what, holds) {
    for (const start = Date.now(); !holds(); await new Promise((go) => setTimeout(go, 20))) {
      const state = ["status", "errors", "output"].map((id) => get(id)?.textContent.slice(-500));
      if (Date.now() - start > 30000) throw new Error(`no sign of ${what}: ${state}`);
    }
  }
  function type(text) {
    get("editor").value = text;
    get("editor").dispatchEvent(new Event("input"));
  }
  function choose(index) {
    get("examples").selectedIndex = index;
    get("examples").dispatchEvent(new Event("change"));
  }
  async function run(status, output) {
    get("run").click();
    await expect(`${status} with ${output}`, () => get("status").value === status && output.test(get("output").textContent));
  }

  await expect("the first example", () => get("editor")?.value === source && /Bytecode.*xor/is.test(panes()));
  await expect("its name as text", () => get("examples").options[0].text === "a<b>.lam");
  await expect("its strings as text", () => !document.querySelector("b, main script"));

  type("(unit main (host print_int (int.mul 111 3)))");
  await expect("an edit", () => /Simplified.*333/s.test(panes()));
  Array.from(document.querySelectorAll("article span")).find((it) => it.textContent.includes("int.mul")).click();
  await expect("a link", () => document.querySelector("div.linked"));
  await run("Finished", /^333$/);

  type("(unit main\n  (int.add nobody 1))");
  await expect("an error", () => /nobody.*a<b>\.lam:2:12/s.test(get("errors").textContent));
  type(`(unit main (host print_bytes "<b>é</b>") (raise 5))`);
  await run("Exit status 2", /^<b>é<\/b>.*5/s);
  await expect("the error's end", () => get("errors").textContent === "");

  type(`(unit main (for i 1 to 2000 (host print_int i)) (host print_bytes "going") (while 1 0))`);
  await run("Running", /2000going$/);
  get("stop").click();
  await expect("the stop", () => get("status").value === "Stopped" && get("stop").disabled);
  type(`(unit main (while 1 (host print_bytes "and on ")))`);
  await run("Exit status 3", /past 1 MiB/);

  choose(1);
  await run("Finished", /^42\n$/);
  choose(0);
  await expect("the kept edit", () => get("editor").value.includes("and on"));
  await expect("a page that fetched nothing", () => performance.getEntriesByType("resource").length === 0);
}

const [page, first, ...flags] = process.argv.slice(2);
const chromium = spawn("chromium", [...flags, "--remote-debugging-pipe"], { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
chromium.on("exit", () => (process.exitCode ??= (console.error("Chromium ended early"), 1)));

// Each message is JSON, and ends in a NUL. An answer is known by its number, and an event by its name.
const waiting = new Map();
const next = (key) => new Promise((give) => waiting.set(key, give));
let [received, count] = ["", 0];
chromium.stdio[4].setEncoding("utf8").on("data", (text) => {
  const messages = (received + text).split("\0");
  received = messages.pop();
  messages.map((it) => JSON.parse(it)).forEach((it) => waiting.get(it.id ?? it.method)?.(it));
});
async function ask(method, params, sessionId) {
  chromium.stdio[3].write(`${JSON.stringify({ id: ++count, method, params, sessionId })}\0`);
  const { result, error } = await next(count);
  if (error || result.exceptionDetails) throw new Error(error?.message ?? result.exceptionDetails.exception.description);
  return result;
}

async function main() {
  const { targetId } = await ask("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await ask("Target.attachToTarget", { targetId, flatten: true });
  await ask("Page.enable", {}, sessionId);
  await Promise.all([next("Page.loadEventFired"), ask("Page.navigate", { url: pathToFileURL(page) }, sessionId)]);
  const expression = `(${visit})(${JSON.stringify(readFileSync(first, "utf8"))})`;
  await ask("Runtime.evaluate", { expression, awaitPromise: true }, sessionId);
}
main()
  .then(() => (process.exitCode = 0), (error) => ((process.exitCode = 1), console.error(error.message)))
  .finally(() => ask("Browser.close"));
