API_APPS = ["rest_framework"]
