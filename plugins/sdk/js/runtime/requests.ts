/** What the engine's `Request` and `AbortSignal` do not keep: how to treat a redirect, and when to give up. */

interface Options {
  redirect: RequestRedirect;
  signal: AbortSignal | null;
}

const options = new WeakMap<object, Options>();
/** A request blocks, so no timer could stop it: the host is given the deadline instead. */
const deadlines = new WeakMap<AbortSignal, number>();

/** Has requests and signals remember those. */
export function installRequests(): void {
  const clone = Reflect.get(Request.prototype, "clone");
  Object.defineProperties(Request.prototype, {
    redirect: {
      get(this: Request) {
        return optionsOf(this).redirect;
      },
    },
    clone: {
      value(this: Request) {
        return remember(clone.call(this), optionsOf(this));
      },
    },
  });
  globalThis.Request = new Proxy(Request, {
    construct: (target, args: ConstructorParameters<typeof Request>, derived) =>
      remember(Reflect.construct(target, args, derived) as Request, optionsOf(...args)),
  });
  AbortSignal.timeout = (milliseconds) => until(Date.now() + milliseconds).signal;
  AbortSignal.any = (given) => {
    const signals = [...given];
    const controller = until(Math.min(...signals.map(deadlineOf)));
    for (const signal of signals) {
      const follow = (): void => {
        if (!controller.signal.aborted) controller.abort(signal.reason);
      };
      if (signal.aborted) follow();
      else signal.addEventListener("abort", follow);
    }
    return controller.signal;
  };
}

/** The options of a request that is made from these. */
export function optionsOf(input: RequestInfo | URL, init?: RequestInit): Options {
  const before = typeof input === "object" ? options.get(input) : undefined;
  return {
    redirect: init?.redirect ?? before?.redirect ?? "follow",
    signal: init?.signal === undefined ? (before?.signal ?? null) : init.signal,
  };
}

/** As `Date.now()` counts, or `Infinity`. */
export function deadlineOf(signal: AbortSignal | null): number {
  return (signal && deadlines.get(signal)) ?? Infinity;
}

function remember(request: Request, kept: Options): Request {
  options.set(request, kept);
  // The request's own signal is another object, which a caller may pass on.
  if (kept.signal) deadlines.set(request.signal, deadlineOf(kept.signal));
  return request;
}

function until(deadline: number): AbortController {
  const controller = new AbortController();
  deadlines.set(controller.signal, deadline);
  return controller;
}
