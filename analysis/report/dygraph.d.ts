// The part of dygraphs that report.js uses.
declare class Dygraph {
  constructor(element: HTMLElement, rows: (number | null)[][], options: object);
  getArea(): { x: number; y: number; w: number; h: number };
  toPercentXCoord(x: number): number;
  toDomYCoord(y: number): number;
  toDataXCoord(pixel: number): number;
  updateOptions(options: object): void;
}
