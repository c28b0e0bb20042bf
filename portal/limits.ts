/** Of a matrix that is downloaded whole. The page knows it too, so as to offer no download that would be refused. */
export const MOST_DOWNLOADED_CELLS = 2 ** 28;
