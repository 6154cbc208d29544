/* Region, endpoints and credentials, from the variables that AWS's own tools read. */
#pragma once

#include "upload/protocol.h"

struct aws;

/* Fails when the variables name no credentials. */
struct aws *aws_new(GError **error);
void aws_free(struct aws *aws);

/* The URL in AWS_ENDPOINT_URL_SERVICE or AWS_ENDPOINT_URL, or NULL. */
char *aws_chosen_endpoint(const char *service);
/* Such as s3.eu-west-1.amazonaws.com. */
char *aws_host(const struct aws *aws, const char *service);

/* Has the attempt signed for S3. It may first ask for a role's credentials. */
bool aws_sign(struct sender *sender, struct attempt *attempt, GError **error);
void aws_forget_credentials(struct aws *aws);

/* The text of the first XML element of that name, or NULL. */
char *aws_xml_text(const char *xml, const char *name);
