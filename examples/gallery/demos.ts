export interface Demo {
  /** Its folder in examples/, and its page's name. */
  name: string;
  title: string;
  summary: string;
}

export const DEMOS: Demo[] = [
  { name: "billiards", title: "Billiards", summary: "From one predicted impact to the next. No shot is too fast." },
  { name: "rag-doll", title: "Rag doll", summary: "Jointed capsules tumble down stairs, and a vase stands still." },
  { name: "cloth", title: "Cloth", summary: "A sheet folds over a model and never passes through itself." },
  { name: "level", title: "Level", summary: "Walk over hills, dig with bullets and drive a fast car at a thin wall." },
  { name: "mesh-lab", title: "Mesh lab", summary: "Drag one mesh through another, and see exactly where they cross." },
  {
    name: "platformer",
    title: "Platformer",
    summary: "Tiles, one-way platforms and pixel-exact sprites in 2D.",
  },
];
