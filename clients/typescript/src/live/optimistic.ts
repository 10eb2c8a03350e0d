/** It must give the same result when applied twice, since the server may have told of it first. */
export type Change<Value> = (value: Value) => Value;

/** A value with the user's unanswered changes laid over it. They are sent in order. */
export class Optimistic<Value> {
  private changes: Change<Value>[] = [];
  private queue: Promise<unknown> = Promise.resolve();
  private shown?: Value;

  constructor(
    private confirmed: Value,
    private readonly onChange: () => void,
  ) {}

  get value(): Value {
    this.shown ??= this.changes.reduce((value, change) => change(value), this.confirmed);
    return this.shown;
  }

  get isPending(): boolean {
    return this.changes.length > 0;
  }

  confirm(change: Change<Value>): void {
    this.confirmed = change(this.confirmed);
    this.shown = undefined;
    this.onChange();
  }

  /** Shows the change at once, and takes it back if `send` fails. That may give a better one. */
  async attempt(
    change: Change<Value>,
    send: (confirmed: Value) => Promise<Change<Value> | undefined>,
  ): Promise<void> {
    this.changes.push(change);
    this.confirm((value) => value);
    const sent = this.queue.then(async () => {
      let outcome: Change<Value> = (value) => value;
      try {
        outcome = (await send(this.confirmed)) ?? change;
      } finally {
        this.changes.shift();
        this.confirm(outcome);
      }
    });
    this.queue = sent.catch(() => {});
    await sent;
  }
}
