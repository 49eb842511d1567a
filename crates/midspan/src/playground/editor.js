const [examples, editor, run, stop, status, errors, output] =
  ["examples", "editor", "run", "stop", "status", "errors", "output"].map((id) => document.getElementById(id));
const panes = document.querySelector("main");
const bytes = Uint8Array.from(atob(document.getElementById("module").textContent), (it) => it.charCodeAt(0));
const module = new Promise((give) => give(WebAssembly.compile(bytes)));

// This runs in a worker, so that the page can stop it.
function work({ data: [module, job] }) {
  const decoder = new TextDecoder(), texts = { output: "", errors: "", panes: "" };
  let [printed, writes] = [0, 0];
  const status = request(module, job, (channel, bytes) => {
    if (channel !== "output") return (texts[channel] += new TextDecoder().decode(bytes));
    if ((printed += bytes.length) > 1 << 20 || ++writes > 100_000) throw new Error("the output is past 1 MiB or 100,000 writes");
    // A busy worker has no timers, so whatever it kept back might never be shown.
    postMessage({ output: decoder.decode(bytes, { stream: true }) });
  });
  postMessage({ ...texts, status });
}
const script = URL.createObjectURL(new Blob([document.getElementById("request").textContent, `onmessage = ${work}`]));

// Starts a request, in place of the last of its sort.
const workers = {};
async function start(what, hear) {
  cancel(what);
  const worker = (workers[what] = new Worker(script));
  worker.onmessage = ({ data }) => {
    if (workers[what] !== worker) return;
    if ("status" in data) cancel(what);
    hear(data);
  };
  worker.onerror = ({ message }) => worker.onmessage({ data: { output: "", errors: message, status: 3 } });
  const job = { what, name: examples.selectedOptions[0]?.text ?? "", text: editor.value };
  await module.then((module) => worker.postMessage([module, job]), worker.onerror);
}

function cancel(what) {
  workers[what]?.terminate();
  delete workers[what];
}

function explore() {
  start("explore", (answer) => {
    errors.textContent = answer.errors;
    // After an error, the last good stages stay. The module has escaped the program's text.
    panes.classList.toggle("stale", answer.status !== 0);
    if (answer.status === 0) panes.innerHTML = answer.panes;
  });
}

// Output is shown in batches, so that a flood of it leaves the page free to stop the program.
let unshown = "";
function flush() {
  output.append(unshown);
  unshown = "";
}

function show(state) {
  flush();
  status.value = state;
  stop.disabled = !workers.run;
}

run.onclick = () => {
  output.textContent = unshown = "";
  start("run", (answer) => {
    if (!unshown) setTimeout(flush, 100);
    unshown += answer.output + (answer.errors ?? "");
    if ("status" in answer) show(answer.status === 0 ? "Finished" : `Exit status ${answer.status}`);
  });
  show("Running");
};
stop.onclick = () => {
  cancel("run");
  show("Stopped");
};

// Each example keeps its edits while another is shown.
let pending;
editor.oninput = () => {
  examples.selectedOptions[0].value = editor.value;
  clearTimeout(pending);
  pending = setTimeout(explore, 200);
};
editor.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run.click();
};
examples.onchange = () => {
  editor.value = examples.value;
  explore();
};
examples.onchange();
