import { customAlphabet } from "nanoid";

/** Lower-case letters and digits only, so an id is safe as a file name, a job tag and a command argument. */
export const newId: () => string = customAlphabet("0123456789abcdefghijklmnopqrstuvwxyz", 12);
