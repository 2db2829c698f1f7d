// Packs several files into one tar archive, so that they load as one version. None is read here.

const BLOCK = 512;
const LONGEST_NAME = 100;

function header({ name, size }) {
  const block = new Uint8Array(BLOCK);
  const bytes = (text) => new TextEncoder().encode(text);
  const octal = (value, digits) => bytes(value.toString(8).padStart(digits, "0"));
  // A long name loses its start, since its end tells the format.
  block.set(bytes(name).slice(-LONGEST_NAME));
  block.set(octal(size, 12), 124);
  // The checksum's own place counts as spaces.
  block.set(bytes(`${" ".repeat(8)}0`), 148);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block.set([...octal(checksum, 6), 0], 148);
  return block;
}

export function asOneFile(files) {
  if (files.length === 1) return files[0];
  const padding = ({ size }) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);
  const members = files.flatMap((file) => [header(file), file, padding(file)]);
  return new File([...members, new Uint8Array(2 * BLOCK)], "files.tar");
}
