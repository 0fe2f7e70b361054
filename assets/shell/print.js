// The button of dashboard/components/print_button.py.

document.addEventListener("click", ({ target }) => target.matches("[data-print]") && window.print());
