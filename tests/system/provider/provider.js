// An OpenID provider on loopback: node provider.js PORT KEYS, where KEYS is a JWKS of private keys.
// The client "ada" gets an access token for the resource urn:ALGORITHM, signed with that algorithm.
import Provider from "oidc-provider";

const [port, keys] = process.argv.slice(2);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: JSON.parse(keys),
  clients: [
    {
      client_id: "ada",
      client_secret: "secret",
      grant_types: ["client_credentials"],
      redirect_uris: [],
      response_types: [],
    },
  ],
  features: {
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (context, resource) => ({
        audience: "feedd",
        scope: "read post",
        accessTokenFormat: "jwt",
        jwt: { sign: { alg: resource.replace("urn:", "") } },
      }),
    },
  },
});
provider.listen(Number(port), "127.0.0.1");
