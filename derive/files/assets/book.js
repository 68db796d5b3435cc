// On a narrow screen the table of contents would push the text far down.
if (!matchMedia("(min-width: 68rem)").matches) document.querySelector(".contents details").open = false;

for (const button of document.querySelectorAll("button[data-latex]")) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(button.dataset.latex);
      button.textContent = button.dataset.done;
      setTimeout(() => (button.textContent = label), 1500);
    } catch {
      prompt(label, button.dataset.latex); // a page served over plain HTTP has no clipboard
    }
  });
}
