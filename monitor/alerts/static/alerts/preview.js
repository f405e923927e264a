// Shows what the subscription, as the form now has it, would have been told of. Nothing is saved.
addEventListener("DOMContentLoaded", () => {
  const panel = document.getElementById("preview");
  const button = panel.querySelector("button");
  const answer = panel.querySelector("[aria-live]");

  async function show() {
    button.disabled = true;
    answer.textContent = panel.dataset.waiting;
    try {
      const response = await fetch(panel.dataset.url, { method: "POST", body: new FormData(button.form) });
      if (!response.ok || response.redirected) throw new Error(response.statusText);
      answer.innerHTML = await response.text();
    } catch {
      answer.textContent = panel.dataset.failed;
    }
    button.disabled = false;
  }

  button.addEventListener("click", show);
  // An answer to earlier filters would mislead.
  button.form.addEventListener("input", () => button.disabled || answer.replaceChildren());
  if (new URLSearchParams(location.search).has("query")) show();
});
