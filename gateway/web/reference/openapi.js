// Reading an OpenAPI document: its operations and examples, and its schemas with their references followed.

/**
 * @typedef {Record<string, any>} Schema A JSON Schema.
 * @typedef {Record<string, {schema?: Schema}>} Content By media type.
 * @typedef {{in: string, name: string, required?: boolean, description?: string, schema?: Schema}} Parameter
 *
 * @typedef {object} Example
 * @property {string} [id] Those of an alias have none.
 * @property {string} label
 * @property {string} source Shell commands.
 * @property {string[]} after The ids of the examples that have to run first.
 * @property {string[]} sets The variables that it sets.
 * @property {Operation} operation
 *
 * @typedef {object} Operation
 * @property {string} id
 * @property {string} method
 * @property {string} path
 * @property {string} tag
 * @property {string} summary
 * @property {string} [description]
 * @property {string} [aliasOf] The id of the operation that it is another name for.
 * @property {Record<string, string[]>[]} security Any one of these schemes, with its scopes.
 * @property {Example[]} examples
 * @property {Parameter[]} parameters
 * @property {{required?: boolean, description?: string, content: Content}} [requestBody]
 * @property {Record<string, {description?: string, content?: Content, headers?: Record<string, Parameter>}>} responses
 *
 * @typedef {{name: string, description?: string, operations: Operation[]}} Group
 * @typedef {{name: string, description: string, value?: string, common: boolean}} Variable One that no example sets.
 * @typedef {{id: string, title: string, description: string, steps: {example: string, description: string}[]}} Walkthrough
 */

export class OpenApi {
  /** @param {any} document */
  constructor(document) {
    this.document = document;
    this.server = new URL(document.servers?.[0]?.url ?? "/", location.origin).href.replace(/\/$/, "");
    const operations = Object.entries(document.paths).flatMap(([path, item]) =>
      Object.entries(item).map(([method, described]) => operationOf(method.toUpperCase(), path, described)),
    );
    this.operations = new Map(operations.map((operation) => [operation.id, operation]));
    this.examples = new Map(operations.flatMap(({ examples }) => examples).map((example) => [example.id, example]));
    /** @type {Group[]} */
    this.groups = document.tags.map((/** @type {any} */ tag) => ({
      ...tag,
      operations: tag["x-operations"].map((/** @type {string} */ id) => this.operations.get(id)),
    }));
    /** @type {Walkthrough[]} */
    this.walkthroughs = document["x-walkthroughs"] ?? [];
    /** @type {Variable[]} */
    this.variables = (document["x-variables"] ?? []).map((/** @type {Variable} */ variable) =>
      variable.name === "LIAISON_URL" ? { ...variable, value: `"${this.server}"` } : variable,
    );
  }

  /** @param {string} id */
  example(id) {
    return /** @type {Example} */ (this.examples.get(id));
  }

  /**
   * The schema with `$ref` and `allOf` merged in, and its alternatives in `variants`. `name` is that of the
   * component, and `nullable` stands for a null among its types, values or alternatives.
   * @param {Schema | boolean} [schema] @param {string[]} [followed] The references on the way here, which end a cycle.
   * @returns {Schema}
   */
  resolve(schema = {}, followed = []) {
    if (typeof schema === "boolean") return schema ? {} : { type: ["nothing"] };
    const { $ref, allOf = [], oneOf, anyOf, ...own } = schema;
    /** @type {Schema[]} */
    const parts = allOf.map((/** @type {Schema} */ part) => this.resolve(part, followed));
    if ($ref && !followed.includes($ref)) {
      const name = $ref.split("/").at(-1);
      parts.push({ ...this.resolve(this.document.components.schemas[name], [...followed, $ref]), name });
    }
    /** @type {Schema[] | undefined} */
    const alternatives = oneOf ?? anyOf;
    if (alternatives) {
      const variants = alternatives.filter((it) => it.type !== "null" && it.const !== null);
      parts.push(variants.length === 1 ? this.resolve(variants[0], followed) : { variants, isExclusive: !!oneOf });
      if (variants.length < alternatives.length) own.nullable = true;
    }
    if (own.type) own.type = [own.type].flat();
    if (own.type?.length > 1 && own.type.includes("null")) {
      own.nullable = true;
      own.type = own.type.filter((/** @type {string} */ type) => type !== "null");
      own.enum &&= own.enum.filter((/** @type {unknown} */ value) => value !== null);
    }
    return [...parts, own].reduce(merge);
  }
}

/** @param {string} method @param {string} path @param {any} described @returns {Operation} */
function operationOf(method, path, described) {
  const { operationId: id, tags, "x-aliasOf": aliasOf, "x-codeSamples": samples = [] } = described;
  const operation = { security: [], parameters: [], responses: {}, ...described, id, method, path, aliasOf };
  const examples = samples.map((/** @type {Example} */ sample) => ({ ...sample, operation }));
  return Object.assign(operation, { tag: tags[0], examples });
}

/** @param {Schema} base @param {Schema} more @returns {Schema} */
function merge(base, more) {
  const merged = { ...base, ...more };
  if (base.properties && more.properties) merged.properties = { ...base.properties, ...more.properties };
  if (base.required && more.required) merged.required = [...new Set([...base.required, ...more.required])];
  return merged;
}
