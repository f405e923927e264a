// The little behaviour that markup asks for with data- attributes.

// data-show-when="field=a,b": visible only while that field of the same form has one of those values.
function applyConditions() {
  for (const element of document.querySelectorAll("[data-show-when]")) {
    const [name, values] = element.dataset.showWhen.split("=");
    element.hidden = !values.split(",").includes(element.closest("form").elements[name].value);
  }
}
document.addEventListener("DOMContentLoaded", applyConditions);
document.addEventListener("change", applyConditions);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", async (event) => {
  for (const filter of document.querySelectorAll(".dt-filter[open]")) {
    if (!filter.contains(event.target)) filter.open = false;
  }
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const secret = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(secret);
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(secret.textContent);
    button.textContent = button.dataset.done;
  }
});

// data-fill="field=value": a button in a source's preview that sets one field of the form, and asks for a new preview.
document.addEventListener("click", ({ target }) => {
  const [name, value] = target.closest("[data-fill]")?.dataset.fill.split("=") ?? [];
  if (!name) return;
  document.getElementsByName(name)[0].value = value;
  document.getElementById("try-source").click();
});

document.addEventListener("keydown", (event) => {
  const filter = event.key === "Escape" && document.querySelector(".dt-filter[open]");
  if (!filter) return;
  filter.open = false;
  filter.querySelector("summary").focus();
});

// data-failure: what to show in place of a part that could not be fetched.
for (const name of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(name, ({ target, detail }) => {
    if (!target.dataset.failure) return;
    const note = Object.assign(document.createElement("p"), { className: "dt-note dt-bad", role: "alert" });
    note.textContent = target.dataset.failure;
    detail.target.replaceChildren(note);
  });
}

// Unfold's scroll areas come labelled in English, and its search box not at all.
window.addEventListener("load", () => {
  for (const control of document.querySelectorAll("#searchbar, #searchbar-submit")) {
    control.ariaLabel = document.getElementById("searchbar").placeholder;
  }
  for (const area of document.querySelectorAll(".simplebar-content-wrapper")) area.ariaLabel = document.title;
});
