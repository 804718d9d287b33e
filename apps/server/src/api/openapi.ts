import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, type SchemaObject, SwaggerModule } from '@nestjs/swagger';
import { z } from 'zod';
import { Problem } from '#contracts';
import { PACKAGE_ROOT } from '../platform/index.js';

const Manifest = z.object({ version: z.string(), description: z.string() });

export function describeApi(app: INestApplication): OpenAPIObject {
  const manifest = Manifest.parse(JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')));
  const base = new DocumentBuilder()
    .setTitle('stackd')
    .setDescription(manifest.description)
    .setVersion(manifest.version)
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
