import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, type SchemaObject, SwaggerModule } from '@nestjs/swagger';
import { z } from 'zod';
import { Problem } from '#contracts';
import { MANIFEST } from '#manifest';

export function describeApi(app: INestApplication): OpenAPIObject {
  const base = new DocumentBuilder()
    .setTitle('stackd')
    .setDescription(MANIFEST.description)
    .setVersion(MANIFEST.version)
    .addBearerAuth({ type: 'http', bearerFormat: 'API token or JWT' })
    .addGlobalResponse({
      status: 'default',
      description: 'A problem',
      content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
    })
    .build();
  const schemas = { Problem: z.toJSONSchema(Problem, { target: 'openapi-3.0' }) as SchemaObject };
  return SwaggerModule.createDocument(
    app,
    { ...base, components: { ...base.components, schemas } },
    { operationIdFactory: (controller, method) => `${controller.replace(/Controller$/, '')}_${method}` },
  );
}
