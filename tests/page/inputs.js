// What the tests give to headroom: real recordings, and records written for one purpose.

import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder, root } from "./browser.js";

export const ZOO = "data/profiles/h100-zoo.csv";
export const ORBITS = "data/profiles/orbits.json";
export const ORBITS_FIXED = "data/profiles/orbits-fixed.json";
export const LADDERS = "bench/diagnosis/classic/recordings/h100/profile.json.gz";
export const TRITON = [".record", ""].map(
  (part) => `tests/report/recordings/triton-step${part}.json.gz`,
);
export const RECORDINGS = "tests/diagnose/recordings";
export const WRONG_ROOFS = `${RECORDINGS}/h200-zoo-legacy-roofs.csv`;
export const LAYER = "tests/traces/recordings/layer.json.gz";
export const TRAINING = "tests/traces/recordings/transformer-training.json.gz";
export const HOSTILE = `</script></title><img src=x onerror=alert(1)>'&amp;]]><!--\u202e`;

/** @param {string} path from the project's root */
export const read = (path) => readFileSync(join(root, path), "utf8");

/** @param {string} name @param {unknown} content a text, or what JSON can hold */
export function written(name, content) {
  writeFileSync(
    join(folder, name),
    typeof content === "string" ? content : JSON.stringify(content),
  );
  return join(folder, name);
}

export function fleet() {
  const gpus = join(folder, "gpus");
  mkdirSync(gpus);
  cpSync(join(root, "data/machines/h200.json"), join(gpus, "other.json"));
  for (let number = 0; number < 24; number++) {
    const machine = JSON.parse(read("data/machines/h100.json"));
    machine.gpu.host = number === 7 ? HOSTILE : `node${number}`;
    for (const ceiling of Object.values(machine.ceilings)) {
      ceiling.rate *= number === 7 ? 0.8 : 1 - 0.01 * Math.sin(number) ** 2;
    }
    writeFileSync(join(gpus, `${number}.json`), JSON.stringify(machine));
  }
  return gpus;
}

/** The zoo with only the metrics that match. @param {RegExp} kept */
export function zooWith(kept) {
  const rows = read(ZOO)
    .trim()
    .split("\n")
    .map((line) => line.slice(1, -1).split('","'));
  const cells = rows.map((row) =>
    row.filter((_, i) => !rows[0][i].includes("_") || kept.test(rows[0][i])),
  );
  return written("fewer.csv", cells.map((row) => `"${row.join('","')}"\n`).join(""));
}

/** @param {string} name @param {object} content */
const record = (name, content) =>
  written(name, {
    format: "headroom-profile",
    version: 2,
    collection: { tool: "tracer" },
    gpus: [{ name: "NVIDIA H100 80GB HBM3", device: 0, capability: 90, sms: 132 }],
    ...content,
  });

const SHAPE = { gpu: 0, stream: 7, grid: [4096, 1, 1], block: [256, 1, 1] };

/**
 * Every 100 us, `scale` runs for 30 us at 80% of DRAM, and at once `product` for 50 us at 60% of the
 * tensor pipe. The GPU then idles for 20 us.
 * @param {number} count of launches
 */
export function longRun(count) {
  const launches = Array.from({ length: count }, (_, i) => ({
    ...SHAPE,
    name: i % 2 ? "product" : "scale",
    start_s: 1 + (100 * (i >> 1) + (i % 2) * 30) * 1e-6,
    metrics: { time_s: i % 2 ? 50e-6 : 30e-6 },
  }));
  /** @param {number[]} turn */
  const repeated = (turn) => Array.from({ length: 5 * count }, (_, i) => turn[i % 10]);
  const series = {
    busy_dram: repeated([0.8, 0.8, 0.8, 0, 0, 0, 0, 0, 0, 0]),
    busy_tensor: repeated([0, 0, 0, 0.6, 0.6, 0.6, 0.6, 0.6, 0, 0]),
  };
  return record(`run-${count}.json`, {
    launches,
    courses: [{ gpu: 0, start_s: 1, interval_s: 10e-6, series }],
  });
}

/** A kernel that fast math halves, whose line 14 takes 70% of its time. */
export function closeLook() {
  const file = "/src/nbody.cu";
  const code = {
    11: "\tfor (int j = 0; j < n; j++) { // secret_loop",
    12: "\t\tfloat4 other = bodies[j];",
    13: `\t\t// ${HOSTILE}`,
    14: "\t\tpull += other.w / sqrtf(secret_distance);",
    15: "\t}",
  };
  const lines = [
    { file, line: 14, metric: "stall_short_scoreboard", value: 0.7 },
    { file, line: 12, metric: "stall_long_scoreboard", value: 0.3 },
  ];
  const experiments = [
    { id: "fastmath", time_s: 344e-6, file, line: 14, line_time_s: 350e-6 },
    { id: "loads", time_s: 681e-6 },
    { id: "barriers", time_s: 688e-6 },
  ].map((experiment) => ({ ...experiment, unchanged_s: 688e-6, noise: 0.003 }));
  const stalls = { time_s: 688e-6, stall_short_scoreboard: 0.7, stall_long_scoreboard: 0.3 };
  const types = [
    "fp64",
    "fp16",
    "bf16",
    ...["fp64", "tf32", "fp16", "bf16", "fp8", "fp4", "int8"].map((type) => `tensor_${type}`),
  ];
  const flops = Object.fromEntries(types.map((type) => [`flop_${type}`, 0]));
  return record("look.json", {
    launches: [
      {
        ...SHAPE,
        name: "nbody",
        start_s: 0,
        look: 0,
        metrics: { time_s: 688e-6, ...flops, flop_fp32: 5e9, dram_bytes: 1e6 },
      },
    ],
    looks: [
      {
        readings: [
          { source: "stalls", metrics: stalls, lines },
          { source: "twins", metrics: { time_s: 688e-6 }, experiments },
        ],
      },
    ],
    source_text: Object.entries(code).map(([line, text]) => ({ file, line: Number(line), text })),
  });
}
