// A picture holds all its slices as tiles. A slider chooses the tile that shows.
document.addEventListener("input", ({ target: slider }) => {
  if (slider.type !== "range") return;
  const figure = slider.closest("figure");
  const picture = figure.querySelector("img");
  const index = slider.valueAsNumber - 1;
  const perRow = Number(slider.dataset.perRow);
  const left = (index % perRow) * picture.width;
  const top = Math.floor(index / perRow) * picture.height;
  picture.style.objectPosition = `${-left}px ${-top}px`;
  figure.querySelector("output").value = slider.value;
});

// The search box hides every card that lacks one of its words.
const search = document.querySelector("nav input");
const cards = [...document.querySelectorAll("article")];
const texts = cards.map((card) => card.textContent.toLowerCase());

function filterCards() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  cards.forEach((card, index) => {
    card.hidden = !words.every((word) => texts[index].includes(word));
  });
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("article:not([hidden])");
  }
  const shown = cards.filter((card) => !card.hidden).length;
  document.querySelector("nav output").value = words.length ? `${shown} found` : "";
}

search.addEventListener("input", filterCards);

// A link may lead to a card that the search has hidden.
document.addEventListener("click", ({ target }) => {
  if (target.closest("a") && search.value) {
    search.value = "";
    filterCards();
  }
});
