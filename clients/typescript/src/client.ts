import { routes } from "./generated/routes.js";
import type { operations } from "./generated/schema.js";
import {
  type Call,
  type CallOptions,
  type Options,
  type Query,
  segment,
  Transport,
} from "./transport.js";

type Routes = typeof routes;
export type RouteName = keyof Routes;

type OrEmpty<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;
type Answers<Name extends RouteName> = operations[Name]["responses"];
type Given<Name extends RouteName> = operations[Name]["parameters"];

/** A route's path parameters, query parameters and fields, all in one object. */
export type Arguments<Name extends RouteName> = OrEmpty<Given<Name>["path"]> &
  Omit<OrEmpty<Given<Name>["query"]>, "user" | "viewer" | "access_token"> &
  (Routes[Name] extends { sends: "application/octet-stream" }
    ? { bytes: BodyInit }
    : OrEmpty<Json<operations[Name]["requestBody"]>>);

export type Result<Name extends RouteName> = Routes[Name] extends { isRaw: true }
  ? Response
  : Json<Answers<Name>[keyof Answers<Name> & (200 | 201 | 202 | 204)]>;

/** Await it for the first page, or loop over it for the items of all pages. */
export interface Paged<Page, Item> extends Promise<Page>, AsyncIterable<Item> {
  pages(): AsyncIterable<Page>;
}

type Returned<Name extends RouteName> = Routes[Name] extends { items: infer Key extends string }
  ? Result<Name> extends Record<Key, (infer Item)[]>
    ? Paged<Result<Name>, Item>
    : never
  : Promise<Result<Name>>;

type Methods = {
  [Name in keyof Routes]: Record<never, never> extends Arguments<Name>
    ? (given?: Arguments<Name>, options?: CallOptions) => Returned<Name>
    : (given: Arguments<Name>, options?: CallOptions) => Returned<Name>;
};

interface Route {
  method: string;
  path: string;
  query?: readonly string[];
  takesUser?: boolean;
  sends?: string;
  isRaw?: boolean;
  items?: string;
}

type AnyPage = Record<string, unknown[]> & { next: unknown };

function callOf(route: Route, given: Query): Call {
  const { ...fields } = given;
  const take = (name: string) => {
    delete fields[name];
    return given[name];
  };
  const path = route.path.replace(/\{(\w+)\}/g, (_, name) => segment(take(name)));
  const call: Call = { method: route.method, path, isRaw: route.isRaw };
  call.query = Object.fromEntries((route.query ?? []).map((name) => [name, take(name)]));
  if (route.sends === "application/json") call.json = fields;
  else if (route.sends) call.bytes = take("bytes") as BodyInit;
  const [unknown] = call.json ? [] : Object.keys(fields);
  if (unknown) throw new TypeError(`${route.method} ${route.path} does not take ${unknown}`);
  return call;
}

/** The log of events has no last page, and ends by standing still. */
function paged(read: (more: Query) => Promise<AnyPage>, items: string): Paged<AnyPage, unknown> {
  const first = read({});
  async function* pages() {
    for (let page = await first, cursor: unknown; ; ) {
      yield page;
      if (page.next === null || page.next === cursor) return;
      cursor = page.next;
      page = await read({ cursor, since: undefined, after: undefined });
    }
  }
  async function* each() {
    for await (const page of pages()) yield* page[items] ?? [];
  }
  return Object.assign(first, { pages, [Symbol.asyncIterator]: each });
}

const WithMethods = class {} as new () => Methods;

/** It has a method for each route, named as in the OpenAPI document. */
export class Feedd extends WithMethods {
  private transport: Transport;
  private actor?: Query;

  constructor(readonly options: Options) {
    super();
    this.transport = new Transport(options);
    for (const [name, route] of Object.entries<Route>(routes)) {
      const method = (given: Query = {}, options: CallOptions = {}) => {
        const read = async (more: Query) => {
          if (this.actor && !route.takesUser) throw new TypeError(`${name} is not for a user`);
          const wanted = Object.entries({ ...given, ...more }).filter(([, v]) => v !== undefined);
          return this.send<AnyPage>({ ...options, ...callOf(route, Object.fromEntries(wanted)) });
        };
        return route.items ? paged(read, route.items) : read({});
      };
      Object.defineProperty(this, name, { value: method });
    }
  }

  /** With a server key, a client that acts for that user. */
  asUser(user: string): Feedd {
    if (!user) throw new TypeError("the user is missing, and the client would act as the app");
    return this.acting({ user });
  }

  /** The same for a visitor who has not signed in. */
  asStranger(): Feedd {
    return this.acting({ viewer: "anonymous" });
  }

  /** A file's `url` is only a path, unless feedd has `files.base_url`. This completes it. */
  urlOf(url: string): string {
    return url.startsWith("/") ? this.options.url.replace(/\/$/, "") + url : url;
  }

  /** Calls any path, with the same token and retries. */
  send<Answer>(call: Call): Promise<Answer> {
    const query = { ...call.query, ...this.actor };
    return this.transport.send({ ...call, query }) as Promise<Answer>;
  }

  private acting(actor: Query): Feedd {
    const other = new Feedd(this.options);
    other.transport = this.transport;
    other.actor = actor;
    return other;
  }
}
