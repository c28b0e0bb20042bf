import { expect, test } from "vitest";
import { readSequences } from "../../formats/fasta.js";
import { readImage } from "../../formats/image.js";
import { readTable } from "../../formats/table.js";
import { dataPath, describeWithData, expectedOf } from "../support/data.js";
import { load, refusal } from "./support.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);
function filesWith(key, count) {
  const files = Object.entries(expectedOf("wild").files).filter(([, expected]) => key in expected);
  expect(files).toHaveLength(count);
  return files.map(([name, expected]) => [dataPath("wild", name), expected]);
}

describeWithData("files as found", () => {
  test("tables", async () => {
    for (const [path, expected] of filesWith("header_line", 5)) {
      const { separator, headerLine, columns, rows } = await readTable(path);
      expect({
        encoding: expected.encoding,
        delimiter: separator,
        header_line: headerLine,
        columns: columns.length,
        rows: rows.length,
        header_start: columns.slice(0, 4),
        last_row_start: rows.at(-1).slice(0, 4),
      }).toEqual(expected);
    }
  });

  test("FASTA", async () => {
    for (const [path, expected] of filesWith("residues", 4)) {
      const records = [];
      for await (const record of readSequences(path)) records.push(record);
      const letters = Buffer.concat(records.map((record) => record.letters));
      expect(expected).toMatchObject({
        records: records.length,
        residues: letters.length,
        lower_case: letters.filter((letter) => letter >= 97).length,
        first_id: records[0].id,
      });
      const [repeated] = expected.duplicate_ids;
      if (repeated) expect(await refusal(load(path))).toContain(`duplicate id "${repeated}"`);
      else expect((await load(path)).items.join("")).toBe(letters.toString());
    }
  });

  test(".npy", async () => {
    for (const [path, expected] of filesWith("fortran", 4)) {
      const { items } = await load(path);
      expect([items.length, items[0].length]).toEqual([expected.shape[0], expected.shape[1] ?? 1]);
      expect(items.flat().slice(0, 8)).toEqual(expected.first_values_row_major);
      expect(sum(items.flat())).toBe(expected.sum);
    }
  });

  test("PGM", async () => {
    const [[path, expected]] = filesWith("pixel_sum", 1);
    const { width, height, pixels } = await readImage(path);
    expect({ width, height, pixel_sum: sum(pixels) }).toEqual(expected);
    expect(await refusal(readImage(dataPath("wild", "crlf-damaged.pgm")))).toMatch(/CRLF/);
  });

  test("a folder of faces has the order of its table", async () => {
    const [folder, table] = await Promise.all([load(dataPath("orl-faces")), load(dataPath("orl-faces/metadata.csv"))]);
    expect(folder.ids).toHaveLength(400);
    expect(folder.paths).toEqual(table.paths);
  });
});
