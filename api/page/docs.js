// Without `validatorUrl: null`, Swagger UI would send the schema's address to swagger.io.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", deepLinking: true, validatorUrl: null });
