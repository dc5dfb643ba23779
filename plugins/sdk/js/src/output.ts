import type { Image } from "toolcrib:pack/types@1.0.0";

export type { Image };

/** Text for the model, with data for programs and pictures. */
export class Output {
  readonly text: string;
  readonly data: unknown;
  readonly images: Image[];

  constructor(text: string, { data, images = [] }: { data?: unknown; images?: Image[] } = {}) {
    this.text = text;
    this.data = data;
    this.images = images;
  }
}
