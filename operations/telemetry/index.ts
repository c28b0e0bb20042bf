export { createPublisher, type Publisher, type TelemetryFields } from "./publisher.js";
