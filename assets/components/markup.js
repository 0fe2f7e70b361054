// The `Markup` component of dashboard/routing/markup.py.

/** A node of `tree` is text, `[tag, properties, ...nodes]`, or `{ slot }`, an index into `children`. */
export function Markup({ tree, children }) {
  const slots = [children].flat();
  function renderNode(node) {
    if (!Array.isArray(node)) return node?.slot === undefined ? node : slots[node.slot];
    const [tag, properties, ...nodes] = node;
    return window.React.createElement(tag, properties, ...nodes.map(renderNode));
  }
  return renderNode(tree);
}
