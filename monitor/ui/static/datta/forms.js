// What was typed in a form survives a link to another view of its page, and the end of the session.

const NEVER_KEPT = /password|secret|token|headers|^language$/;
const edited = new Set();

const postForms = () => [...document.querySelectorAll("#content form[method=post]")];
const storageKey = () => `datta:typed:${document.querySelector("[data-user]")?.dataset.user}`;
const pageOf = (path) => path.replace(/(\/\d+\/).*/, "$1"); // an object's page and its buttons are one page

function valuesOf(form) {
  const values = {};
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string" && !NEVER_KEPT.test(name)) (values[name] ??= []).push(value);
  }
  return values;
}

// Fills the form that has most of these fields, and says whether there was one.
function restore(values) {
  const isShown = (field) => field.name in values && field.type !== "hidden";
  const shared = (form) => [...form.elements].filter(isShown).length;
  const form = postForms().sort((a, b) => shared(b) - shared(a))[0];
  if (!form || !shared(form)) return false;
  for (const field of form.elements) {
    const kept = values[field.name];
    if (field.type === "checkbox" || field.type === "radio") field.checked = Boolean(kept?.includes(field.value));
    else if (!kept || field.type === "file" || field.type === "submit") continue;
    else if (field.options) choose(field, kept);
    else field.value = kept[0];
  }
  edited.add(form);
  document.dispatchEvent(new Event("change"));
  return true;
}

// A list that searches as one types holds only the option that was saved.
function choose(select, kept) {
  for (const value of kept) {
    if (![...select.options].some((option) => option.value === value)) select.add(new Option(value && `nº ${value}`, value));
  }
  for (const option of select.options) option.selected = kept.includes(option.value);
  select.dispatchEvent(new Event("change", { bubbles: true }));
}

function carryTyped() {
  const forms = postForms().filter((form) => edited.has(form)).map(valuesOf);
  if (forms.length) sessionStorage.setItem(storageKey(), JSON.stringify({ page: pageOf(location.pathname), forms }));
}

document.addEventListener("input", ({ target }) => target.form && edited.add(target.form));

// The server shows typed text back when it refuses a form, and cannot tell it from hidden fields by itself.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.getAttribute("method") !== "post") return;
  const boxes = target.querySelectorAll("textarea, input:is([type=text], [type=url], [type=email], [type=number])");
  formData.set("_typed", [...boxes].filter((box) => !box.closest("[hidden]")).map((box) => box.name).join(" "));
});

document.addEventListener("DOMContentLoaded", () => {
  const unsent = document.getElementById("unsent-values");
  if (unsent && restore(JSON.parse(unsent.textContent))) {
    document.getElementById("unsent-restored").hidden = false;
    document.getElementById("unsent-texts").open = false;
  }
  const carried = JSON.parse(sessionStorage.getItem(storageKey()));
  sessionStorage.removeItem(storageKey());
  if (carried?.page === pageOf(location.pathname)) carried.forms.forEach(restore);
});

// Rows ticked in a list are not carried to its next page.
document.addEventListener("click", (event) => {
  const isNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (event.target.closest("a[href^='?']") && !isNewTab && !document.getElementById("changelist")) carryTyped();
});

// A part of a page is never redirected unless the session has ended: go to the login as a whole page.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL(event.detail.xhr.responseURL).pathname.endsWith("/login/")) {
    event.detail.shouldSwap = false;
    carryTyped();
    location.assign(location.pathname + location.search);
  }
});

// A double click sends a form once. The pause ends by itself, since a download leaves the page in place.
window.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.dataset.sending) return event.preventDefault();
  form.dataset.sending = "1";
  setTimeout(() => delete form.dataset.sending, 3000);
});
