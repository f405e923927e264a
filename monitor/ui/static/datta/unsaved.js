// Keeping a form's unsaved edits when another form of the same page is sent.

// data-carries="id": sends that form's fields along with its own.
document.addEventListener("formdata", ({ target, formData }) => {
  const carried = document.getElementById(target.dataset.carries);
  for (const [name, value] of carried ? new FormData(carried) : []) formData.set(name, value);
}, true);

// data-unsaved: the question to ask before another form of the page discards this one's edits.
const fieldsOf = (form) => new URLSearchParams(new FormData(form)).toString();
document.addEventListener("DOMContentLoaded", () => {
  for (const form of document.querySelectorAll("form[data-unsaved]")) {
    const opened = fieldsOf(form);
    document.addEventListener("submit", (event) => {
      const isKept = event.target === form || event.target.dataset.carries === form.id;
      if (!isKept && !event.defaultPrevented && fieldsOf(form) !== opened && !confirm(form.dataset.unsaved)) {
        event.preventDefault();
      }
    });
  }
});
