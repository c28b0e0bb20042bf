import { expect, onTestFinished, test } from "vitest";
import { findItemsWhere } from "../../catalog/item-condition.js";
import { createTestWorkspace } from "../support/catalog.js";

test("a condition that takes too long is not met with a flag that its commands lack", async () => {
  const box = await createTestWorkspace();
  onTestFinished(() => box.remove());
  // The catalog, with the time for the condition's own query cut short.
  const hasty = {
    transaction: (work) =>
      box.catalog.transaction((within) =>
        work({
          async query(sql, ...rest) {
            if (sql.startsWith("SELECT json_agg")) await within.query("SET LOCAL statement_timeout = 50");
            return within.query(sql, ...rest);
          },
        }),
      ),
  };
  const slow = "(SELECT count(*) FROM generate_series(1, 9999) a, generate_series(1, 999999) b) > 0";
  await expect(findItemsWhere(hasty, { count: 1, columns: [], advice: "" }, slow)).rejects.toMatchObject({
    message: expect.stringContaining("took longer than"),
    advice: expect.not.stringContaining("--timeout"),
  });
});
