// Runs in the page of the program in views.rs, whose text is SOURCE.

const panes = Object.fromEntries(
  Array.from(document.querySelectorAll("section"), (it) => [it.firstChild.textContent, it.lastChild]),
);
const texts = (pane, selector) => Array.from(panes[pane].querySelectorAll(selector), (it) => it.textContent);
const marked = (pane, mark) => texts(pane, `.${mark}`).join("");
const click = (pane, text) => Array.from(panes[pane].children).find((it) => it.textContent.includes(text)).click();

const failures = [];
function expect(what, found, wanted) {
  if (wanted instanceof RegExp ? !wanted.test(found) : found !== wanted) failures.push(`${what}: ${found}`);
}

expect("the panes", Object.keys(panes).join(), "Source,Lambda,Flambda,Simplified,Closures,Bytecode,Decisions");
expect("the source", texts("Source", "span").join(""), SOURCE);
expect("elements that the program made", document.querySelectorAll("main b, main script").length, 0);
expect("what was fetched", performance.getEntriesByType("resource").filter((it) => !it.name.endsWith("probe.js")).length, 0);
expect("the function's name", texts("Decisions", "div").join(""), /<b>&amp;/);

// Three expressions share one line of the source.
click("Source", "int.xor");
expect("a click on the source", marked("Source", "linked"), "(int.xor x y)");
for (const stage of ["Flambda", "Simplified", "Closures", "Bytecode"]) {
  expect(stage, marked(stage, "linked"), /^.*xor.*\n$/i);
}

click("Simplified", "int.add");
expect("a click on a stage", marked("Source", "linked"), "(int.add (int.mul x y) (int.xor x y))");
expect("the sum", marked("Flambda", "linked"), /^.*int\.add.*\n$/);
expect("its parts", marked("Flambda", "inside"), /^.*int\.mul.*\n.*int\.xor.*\n$/);
expect("the address", location.hash, /^#\d+-\d+$/);

document.body.textContent = failures.length ? failures.join("\n") : "passed";
