// The address leads to the top of the passage, and on a small screen its first marked word may be below the fold.
addEventListener("load", () => {
  const mark = document.querySelector("#found mark");
  if (mark && mark.getBoundingClientRect().bottom > innerHeight * 0.9) mark.scrollIntoView({ block: "center" });
});
