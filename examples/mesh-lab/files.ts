// The user's own model, dropped on the page or chosen. It is read here and sent nowhere.
import type { Panel } from "../gallery/panel.js";
import { Lab } from "./simulation.js";

const bytesOf = async (file: File): Promise<Uint8Array> => new Uint8Array(await file.arrayBuffer());

/** A glTF may come with its other files. */
export function onModelFiles(panel: Panel, load: (name: string, open: () => Promise<Lab>) => void): void {
  function take(list: FileList | null | undefined): void {
    const files = Array.from(list ?? []);
    const model = files.find(({ name }) => /\.(obj|stl|ply|gltf|glb)$/i.test(name)) ?? files[0];
    if (!model) return;
    const resolve = async (uri: string): Promise<Uint8Array> => {
      const wanted = uri.split("/").pop();
      const file = files.find(({ name }) => name === wanted || encodeURI(name) === wanted);
      if (!file) throw new Error(`Drop ${uri} together with the model.`);
      return bytesOf(file);
    };
    load(model.name, async () => Lab.open(await bytesOf(model), { resolve }));
  }

  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true, hidden: true });
  input.onchange = () => {
    take(input.files);
    // So that choosing the same file again counts as a change.
    input.value = "";
  };
  panel.button("Open a model…", () => input.click()).after(input);
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    take(event.dataTransfer?.files);
  });
}
