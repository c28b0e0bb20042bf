/** The alpha carbons of a helix that bends by this much. */
export function helix(residues, bend) {
  const column = (value) => value.toFixed(3).padStart(8);
  const atoms = Array.from({ length: residues }, (_, at) => {
    const place = [2.3 * Math.cos(1.745 * at) + bend * at ** 2, 2.3 * Math.sin(1.745 * at), 1.5 * at];
    return `ATOM  ${String(at + 1).padStart(5)}  CA  ALA A${String(at + 1).padStart(4)}    ${place.map(column).join("")}\n`;
  });
  return `${atoms.join("")}TER\n`;
}
