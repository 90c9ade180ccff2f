import { expect, test } from "vitest";
import { hasNoBrowser, openDemo } from "../support/gallery.js";

const OCTAHEDRON = `v 1 0 0\nv -1 0 0\nv 0 1 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1
f 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n`;

test.skipIf(hasNoBrowser)(
  "the mesh lab's page takes files, runs its race, follows a drag and has its tools",
  async () => {
    const { page, figure, untilFigure } = await openDemo("mesh-lab", { width: 300, height: 320 });
    expect(await figure("Triangles")).toBe("47,794");
    expect(await figure("Crossing pairs")).toMatch(/^[1-9]/);
    expect(await page.locator("footer").textContent()).toContain("Stanford Computer Graphics Laboratory");

    const bad = {
      name: "<img src=x>.obj",
      mimeType: "text/plain",
      buffer: Buffer.from("v 0 0 0\nv 1 <b>0</b> 0\nf 1 2 3\n"),
    };
    await page.locator("input[type=file]").setInputFiles(bad);
    const alert = page.getByRole("alert").filter({ hasText: "<img src=x>.obj: " });
    expect(await alert.textContent()).toContain("<b>0</b>");
    expect(await alert.locator("*").count()).toBe(0);
    expect(await figure("Model")).toBe("Stanford dragon");
    const dragons = page.getByLabel("Dragon");
    expect(await dragons.inputValue()).toBe("48k triangles");
    await page.route("**/dragon-2.bin", (route) => route.fulfill({ body: "" }));
    await dragons.selectOption("203k triangles");
    await page.getByRole("alert").filter({ hasText: "Stanford dragon: " }).waitFor();
    expect(await dragons.inputValue()).toBe("48k triangles");

    await page.evaluate((text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "octahedron.obj"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, OCTAHEDRON);
    await untilFigure("Triangles", /^8$/);
    await untilFigure("Crossing pairs", /^[1-9]\d?$/);
    expect(await page.getByRole("alert").textContent()).toBe("");
    expect(await dragons.inputValue()).toBe("");

    const toggleRace = () => page.getByText("Race", { exact: true }).dispatchEvent("click");
    await toggleRace();
    await untilFigure("Laps", /\d/);
    await toggleRace();
    expect(await figure("Answers")).toBe("all three agree");
    expect(await page.locator("[data-heat=rays]").textContent()).toMatch(
      /65,536 rays.*Pure JS.*ms.*Wasm.*ms.*\d (threads|worker).*ms/,
    );

    await page.mouse.move(175, 85);
    await page.mouse.down();
    await page.mouse.move(295, 40);
    await page.mouse.up();
    await untilFigure("Gap", /%/);
    expect(await figure("Crossing pairs")).toBe("0");

    async function drag(tool, ...path) {
      await page.getByLabel("Tool").selectOption(tool);
      await page.mouse.move(...path[0]);
      await page.mouse.down();
      for (const point of path.slice(1)) await page.mouse.move(...point);
      await page.mouse.up();
    }
    await drag("Lasso", [10, 50], [150, 5], [290, 50], [150, 170]);
    expect(await figure("Selected")).toBe("8");
    await page.getByLabel("Tool").selectOption("Sculpt");
    await page.getByLabel("Brush").fill("0.3");
    await drag("Sculpt", [128, 90], [129, 90]);
    expect(await figure("Vertices moved")).toBe("1");
    await page.getByLabel("Tool").selectOption("Section");
    expect(await figure("Contours")).toBe("1");

    const other = { name: "other.obj", mimeType: "text/plain", buffer: Buffer.from(OCTAHEDRON) };
    await page.locator("input[type=file]").setInputFiles(other);
    await untilFigure("Model", /other/);
    expect(await page.locator("dt").allTextContents()).toEqual(["Model", "Triangles", "Query", "Contours"]);
    expect(await page.locator("[data-heat]").count()).toBe(0);
    // On and off in one task is exactly one lap.
    await page.getByLabel("Race").evaluate((input) => [input.click(), input.click()]);
    await untilFigure("Laps", /\d/);
    expect(await figure("Laps")).toBe("1");
  },
);
