// Usage: node build.mjs [FOLDER]. By default it builds into the server's package.
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "../services/ingest-api/ian_ingest_api/static";

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/main.tsx", "src/graph/*.worker.ts", "src/index.html", "src/icon.svg"],
  entryNames: "[name]",
  loader: { ".html": "copy", ".svg": "copy" },
  nodePaths: ["node_modules"],
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox128", "safari17.5"],
  legalComments: "none",
  metafile: true,
  outdir,
});

const folders = Object.keys(metafile.inputs).map((path) =>
  path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.at(0),
);
const notices = [...new Set(folders.filter(Boolean))].map(async (folder) => {
  const file = (await readdir(folder)).find((name) => /^licen[sc]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${await readFile(`${folder}/${file}`)}`;
});
await writeFile(`${outdir}/licenses.txt`, (await Promise.all(notices)).join("\n\n"));
