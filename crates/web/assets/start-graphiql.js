// The vendored scripts put these on the window.
const { GraphiQL, React, ReactDOM } = /** @type {any} */ (window);
const url = location.origin + location.pathname;
const fetcher = GraphiQL.createFetcher({ url, subscriptionUrl: url.replace(/^http/, "ws") });
const defaultQuery = `{
  collection {
    totalSupply
    redeemableBacking
  }
  tokens(
    where: { live: true }
    orderBy: "backingWei"
    orderDirection: "desc"
    limit: 5
  ) {
    items {
      id
      owner
      backingWei
      formation
    }
  }
}
`;
const root = /** @type {HTMLElement} */ (document.getElementById("graphiql"));

/** Its editors come without names, and cannot be scrolled by keyboard alone. */
function mendEditors() {
  for (const editor of root.querySelectorAll(".CodeMirror:has(textarea:not([aria-label]))")) {
    editor.querySelector("textarea")?.setAttribute("aria-label", editor.closest("section")?.ariaLabel ?? "Editor");
    editor.querySelector(".CodeMirror-scroll")?.setAttribute("tabindex", "0");
  }
}

new MutationObserver(mendEditors).observe(root, { childList: true, subtree: true });
ReactDOM.createRoot(root).render(React.createElement(GraphiQL, { fetcher, defaultQuery }));
