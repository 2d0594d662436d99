# Sends ATLAS's requests for recommendations to conceptset. Put this file in the folder of Traefik's
# file provider, and set these four values. The rest of /WebAPI goes where it went before.
{{ $token := "TOKEN" }}
{{ $server := "http://conceptset:8000" }}
{{ $traefik := 2 }} # 3 for Traefik 3.4 or later
{{ $https := eq (env "HTTP_TYPE") "https" }} # As Broadsea sets it

http:
  routers:
    conceptset:
      {{ if eq $traefik 2 }}
      rule: "Method(`POST`) && Path(`/WebAPI/vocabulary/{key}/lookup/recommended`)"
      middlewares: [conceptset-path, conceptset-token]
      {{ else }}
      rule: "Method(`POST`) && PathRegexp(`^/WebAPI/vocabulary/[^/]+/lookup/recommended$`)"
      middlewares: [conceptset-unavailable, conceptset-path, conceptset-token]
      {{ end }}
      priority: 10000
      service: conceptset
      {{ if $https }}
      tls: {}
      {{ end }}

  middlewares:
    # A fixed path, so that the proxy's token opens this one route and no other.
    conceptset-path:
      replacePath:
        path: /WebAPI/vocabulary/site/lookup/recommended
    # The user's own WebAPI login stays here.
    conceptset-token:
      headers:
        customRequestHeaders:
          Authorization: "Bearer {{ $token }}"
          Cookie: ""
    {{ if ne $traefik 2 }}
    # ATLAS signs its user out at a 401, and shows a 501 as "not available".
    conceptset-unavailable:
      errors:
        status: ["401", "502-504"]
        statusRewrites: { "401": 501, "502-504": 501 }
        service: conceptset
        query: /health
    {{ end }}

  services:
    conceptset:
      loadBalancer:
        servers:
          - url: "{{ $server }}"
