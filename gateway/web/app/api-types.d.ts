// The pages' view of /openapi.json. `gateway/tools/types.js` writes the file that this is derived from.

import type { components, paths } from "../../tools/openapi.js";

export type Schema = components["schemas"];

type Method = "get" | "post" | "put" | "patch" | "delete";
type Json<Holder> = Holder extends { content: { "application/json": infer Body } } ? Body : null;
type Success<Op> = Op extends { responses: infer All } ? Json<All[Extract<keyof All, 200 | 201 | 202 | 204>]> : never;

/** The rest of each path that starts with `Base` and has the method. */
type Route<Base extends string, M extends Method> = {
  [Path in keyof paths]: Path extends `${Base}${infer Rest}`
    ? paths[Path][M] extends undefined
      ? never
      : Rest
    : never;
}[keyof paths];
type Operation<Path, M extends Method> = Path extends keyof paths ? paths[Path][M] : never;

/** A parameter that is null or empty is left out. */
type Query<Op> = Op extends { parameters: { query?: infer Given } }
  ? { [Name in keyof NonNullable<Given>]?: NonNullable<Given>[Name] | null | "" }
  : never;

interface Options<Op> {
  path?: Record<string, string | number>;
  query?: Query<Op>;
  body?: Op extends { requestBody?: infer Body } ? Json<NonNullable<Body>> : never;
  headers?: Record<string, string>;
  /** Sent as `Idempotency-Key`. */
  key?: string;
  signal?: AbortSignal;
}

type Call<Base extends string, M extends Method> = <Rest extends Route<Base, M>>(
  path: Rest,
  options?: Options<Operation<`${Base}${Rest}`, M>>,
) => Promise<Success<Operation<`${Base}${Rest}`, M>>>;

export type Api<Base extends string = ""> = { [M in Method]: Call<Base, M> } & {
  /** The routes that start with `prefix`, whose parameters are given once. */
  under<Prefix extends string>(prefix: Prefix, parameters: Record<string, string>): Api<`${Base}${Prefix}`>;
};

export type ConversationApi = Api<"/api/v1/assistant/{assistant_kind}/conversations/{conversation_id}">;
