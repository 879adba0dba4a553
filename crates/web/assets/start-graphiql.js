// The vendored scripts put these on the window.
const { GraphiQL, React, ReactDOM } = /** @type {any} */ (window);
const url = location.origin + location.pathname;
const fetcher = GraphiQL.createFetcher({ url, subscriptionUrl: url.replace(/^http/, "ws") });
const defaultQuery = `{
  collection {
    totalSupply
    redeemableBacking
  }
  tokens(where: { live: true }, orderBy: "backingWei", orderDirection: "desc", limit: 5) {
    items {
      id
      owner
      backingWei
      formation
    }
  }
}
`;
ReactDOM.createRoot(document.getElementById("graphiql")).render(React.createElement(GraphiQL, { fetcher, defaultQuery }));
