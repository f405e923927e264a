from django.contrib import admin
from django.urls import path
from django.views.i18n import set_language

from monitor.accounts import password_pages as passwords

urlpatterns = [
    path("language/", set_language, name="set_language"),
    # Listed before the admin's own page at this address, which writes no audit event.
    path("admin/password_change/", admin.site.admin_view(passwords.ChangeView.as_view()), name="password_change"),
    path("admin/password_reset/", passwords.AskForLinkView.as_view(), name="password_reset"),
    path("admin/password_reset/done/", passwords.LinkAskedView.as_view(), name="password_reset_done"),
    path("admin/reset/<uidb64>/<token>/", passwords.RecoverView.as_view(), name="password_reset_confirm"),
]
