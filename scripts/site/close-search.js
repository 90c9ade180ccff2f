// TypeDoc leaves its search dialog open over a result that is on the same page.
document.querySelector("#tsd-search-results").addEventListener("click", () => {
  document.querySelector("#tsd-search").dispatchEvent(new Event("cancel"));
});
