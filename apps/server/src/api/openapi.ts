import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { Problem, RunEvent } from '#contracts';
import { MANIFEST } from '#manifest';
import { namedSchema } from './named-schemas.js';

export function describeApi(app: INestApplication): OpenAPIObject {
  const base = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('stackd')
    .setDescription(MANIFEST.description)
    .setVersion(MANIFEST.version)
    .addBearerAuth({ type: 'http', bearerFormat: 'API token or JWT' })
    .addGlobalResponse({
      status: 'default',
      description: 'A problem',
      content: { 'application/problem+json': { schema: namedSchema(Problem).schema } },
    })
    .build();
  // No route declares these two as its JSON body: one is any failure's, and the other is in a stream.
  const schemas = { ...namedSchema(Problem).components, ...namedSchema(RunEvent).components };
  return SwaggerModule.createDocument(
    app,
    { ...base, components: { ...base.components, schemas } },
    {
      operationIdFactory: (controller, method) => `${controller.replace(/Controller$/, '')}_${method}`,
      standardSchemaConverter: namedSchema,
    },
  );
}
