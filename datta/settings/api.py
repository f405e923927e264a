from importlib.metadata import version

API_APPS = ["rest_framework", "django_filters", "drf_spectacular", "drf_spectacular_sidecar"]

REST_FRAMEWORK = {
    # The first one decides that a call with no login gets 401.
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "monitor.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["monitor.accounts.role_checks.RolePermission"],
    "DEFAULT_PARSER_CLASSES": ["monitor.api.parsing.JSONObjectParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "monitor.api.negotiation.FirstRenderer",
    "DEFAULT_PAGINATION_CLASS": "monitor.api.paging.Pagination",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "monitor.api.schema.AutoSchema",
    "DATE_INPUT_FORMATS": ["iso-8601", "%d/%m/%Y"],
    "DATETIME_INPUT_FORMATS": ["iso-8601", "%d/%m/%Y %H:%M", "%d/%m/%Y"],
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "monitor.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "DATTA",
    "DESCRIPTION": "Fontes oficiais monitoradas, suas versões e o que mudou em cada uma.",
    "VERSION": version("datta-monitor"),
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay inline: many fields are called "kind" or "status", and their shared names would collide.
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}
