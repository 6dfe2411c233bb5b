// Keyboard shortcuts. The page works without them, and they can be turned off because single
// keys get in the way of screen readers and voice control.
const toggle = document.getElementById("keys");
const enabled = () => sessionStorage.getItem("keys") !== "off";

// The style sheet shields a new page from taps. A key that is pressed twice is no different.
const shielded = () => getComputedStyle(document.body, "::after").visibility === "visible"
  && document.body.classList.contains("shielded");

if (toggle) {
  toggle.checked = enabled();
  toggle.addEventListener("change", () => {
    sessionStorage.setItem("keys", toggle.checked ? "on" : "off");
  });
}

// With ten answers or more, "1" may begin "10". It then only marks its answer, and Enter gives it.
const numbered = [...document.querySelectorAll("[data-number]")];
const begunBy = (digits) => numbered.filter((button) => button.dataset.number.startsWith(digits));
let typed = "";

function typeDigit(digit) {
  typed = begunBy(typed + digit).length ? typed + digit : digit;
  const [first, ...others] = begunBy(typed);
  if (others.length) first.focus();
  else if (first) first.click();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && shielded()) event.preventDefault();
  // A key that is held down would answer picture after picture.
  if (!enabled() || event.repeat || event.ctrlKey || event.altKey || event.metaKey) return;
  if (/^\d$/.test(event.key) && numbered.length) {
    event.preventDefault();
    if (!shielded()) typeDigit(event.key);
    return;
  }
  const target = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key)}"]`);
  if (target) {
    event.preventDefault();
    if (target.tagName === "A" || !shielded()) target.click();
  }
});

// The researcher's view reloads by itself, but never while they select or type something.
if (document.body.classList.contains("watch")) {
  setInterval(() => {
    const typing = [...document.querySelectorAll("input[type=text]")].some((input) => input.value);
    if (getSelection().isCollapsed && !typing) location.reload();
  }, 20000);
}
