import { shipTemplate } from "./template.js";

await shipTemplate();
