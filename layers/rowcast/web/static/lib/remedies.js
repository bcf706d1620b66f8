// The library's messages name command-line options. On the page, the remedy is a control.

const REWORDINGS = [
  [/with --exclude (".*")/, "with $1 left out"],
  [/with --exclude/, "with it left out"],
  [/or --exclude/, "or leave out"],
  [/add --type ".*"/, 'tick "Its numbers are codes"'],
  [/giving its --type/, "choosing its type"],
  [/, with --target/, ""],
  [/with --sheet/, 'under "Sheet"'],
  [/with --date-order dmy or mdy/, 'with "Read 01/02 as" set'],
  [/ \(--method deep\)/, ""],
  [/^--method deep/, "The deep method"],
  [/--method auto/, "the automatic method"],
  [/larger --budget/, "longer time limit"],
  [/be --time/, "give the time order"],
  [/--structure /, "the structure "],
];

export const inPageWords = (message) => REWORDINGS.reduce((text, [option, words]) => text.replace(option, words), message);
