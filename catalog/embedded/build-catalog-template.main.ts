import { ensureTemplate, SHIPPED_TEMPLATE } from "./template.js";

await ensureTemplate(SHIPPED_TEMPLATE);
