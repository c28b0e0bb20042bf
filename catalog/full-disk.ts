const SYMPTOMS = /no space left on device|quota exceeded/i;

/** Why the embedded catalog's process stopped arrives as text alone. This gives a full disk its code again. */
export function withDiskCode<Failure extends Error>(error: Failure): Failure {
  return SYMPTOMS.test(error.message) ? Object.assign(error, { code: "ENOSPC" }) : error;
}
